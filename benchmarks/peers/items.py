"""The offices and items that both queue peers hold."""

from django.db import models
from django.utils.timezone import localdate

# For `open_items`, which counts each office's. Offices are interleaved, as real arrivals are.
ROWS = """
    SELECT row_number() OVER (ORDER BY random()) AS id, office,
        current_date + (random() * 400)::int - 45 AS due_on
    FROM unnest(%(open_items)s::int[]) WITH ORDINALITY AS offices (many, office),
        generate_series(1, many)
"""
COLUMNS = "office_id, reference, subject, kind, due_on, monthly_amount"
VALUES = "office, 'R-' || id, 'Subject ' || id, 'renewal', due_on, 612.50"


class AbstractOffice(models.Model):
    name = models.CharField(max_length=200)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return self.name


class AbstractItem(models.Model):
    office = models.ForeignKey("Office", models.PROTECT, default=1)
    reference = models.CharField(max_length=30)
    subject = models.CharField(max_length=200)
    kind = models.CharField(max_length=20)
    due_on = models.DateField(default=localdate)
    monthly_amount = models.DecimalField(max_digits=10, decimal_places=2, default=0)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return self.reference
