from django import template

from reviews.policy import programme_name, reason_name
from reviews.previews import foreseen
from workbench.people.caseload import is_unassigned

register = template.Library()
register.filter("programme", programme_name)
register.filter("reason", reason_name)
register.filter("is_unassigned", is_unassigned)
register.filter("foreseen", foreseen)
