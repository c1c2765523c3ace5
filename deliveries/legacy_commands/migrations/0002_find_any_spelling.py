from django.db import migrations

from workbench.database.search import rebuild_search


class Migration(migrations.Migration):
    dependencies = [("older", "0001_initial")]

    operations = [rebuild_search("older", "OlderCommand")]
