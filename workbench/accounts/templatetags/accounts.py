from django import template
from django.conf import settings
from django.template.loader import render_to_string

from workbench.accounts.views import sign_in_methods
from workbench.authority.models import Person
from workbench.ui.offers import offer

register = template.Library()


@register.simple_tag(takes_context=True)
def sign_in_panel(context: template.Context, person: Person) -> str:
    """Render the panel on a person's page that shows how they sign in."""
    request = context["request"]
    codes = ["account.reset_factor", *(["account.unlink"] if settings.SINGLE_SIGN_ON else [])]
    is_own = person == request.access.person
    offers = [] if is_own else [offer(request.access, code, person) for code in codes]
    panel = {**sign_in_methods(person), "offers": offers, "is_own": is_own}
    return render_to_string("accounts/panel.html", panel, request)
