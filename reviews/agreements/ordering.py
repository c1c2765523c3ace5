from typing import Any

from django.db.models import DecimalField, Func
from django.db.models.expressions import Col


class AmountOrder(Func):
    """An agreement's monthly amount, with the agreement's id far beyond the cents.

    Standard rates tie by the thousand. A list of reviews would have to read every one of a rate
    to put them in order, but this has no ties, so its index gives a page directly.
    """

    output_field = DecimalField(max_digits=29, decimal_places=17)

    def as_sql(self, compiler: Any, connection: Any, *args: Any, **kwargs: Any) -> tuple[str, Any]:
        amount: Any = self.get_source_expressions()[0]
        # Asked for by name, the id would be read from the table that refers to it, off the index.
        pk = Col(amount.alias, amount.target.model._meta.pk)
        return f"({compiler.compile(amount)[0]} + {compiler.compile(pk)[0]} * 1e-17)", []
