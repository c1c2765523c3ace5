from django.db import migrations

from workbench.database.search import rebuild_search


class Migration(migrations.Migration):
    dependencies = [("staff_messages", "0002_list_indexes")]

    operations = [rebuild_search("staff_messages", "Revision")]
