from typing import Any

from django.db.models import DecimalField, Func
from django.db.models.expressions import Col


class AmountOrder(Func):
    """A sort key made of an agreement's monthly amount, with its id far beyond the cents.

    Thousands of agreements share a standard rate, and a list of reviews would have to read them all
    to order them. This key has no ties, so its index gives a page directly. A released migration
    imports the class from this module.
    """

    output_field = DecimalField(max_digits=29, decimal_places=17)

    def as_sql(self, compiler: Any, connection: Any, *args: Any, **kwargs: Any) -> tuple[str, Any]:
        amount: Any = self.get_source_expressions()[0]
        # F("pk") would read the id from the referring table, and so not match the index.
        pk = Col(amount.alias, amount.target.model._meta.pk)
        return f"({compiler.compile(amount)[0]} + {compiler.compile(pk)[0]} * 1e-17)", []
