from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("restore", "0002_list_what_was_taken_away"),
    ]

    operations = [
        migrations.AlterField(
            model_name="withdrawal",
            name="kind",
            field=models.CharField(
                choices=[
                    ("account", "Account disabled"),
                    ("role", "Role revoked"),
                    ("password", "Password changed"),
                    ("factor", "Second factor removed or replaced"),
                    ("link", "Single sign-on unlinked"),
                    ("organization", "Organization revoked"),
                    ("client", "Client revoked"),
                    ("retirement", "Client retired"),
                    ("scope", "Client's scopes narrowed"),
                    ("key", "Key revoked"),
                    ("channel", "Channel returned to rehearsal"),
                    ("consent", "Consent withdrawn"),
                    ("hold", "Safety hold placed"),
                    ("recipient", "Recipient disabled"),
                    ("restriction", "Case restricted"),
                    ("death", "Death recorded"),
                    ("bounce", "A notice bounced"),
                    ("return", "A letter came back"),
                    ("address", "Address changed"),
                    ("merge", "Merged into another record"),
                ]
            ),
        ),
    ]
