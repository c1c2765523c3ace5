from django import template

from reviews.agreements.policy import programme_name, reason_name
from reviews.agreements.views import previewed_notices
from workbench.people.caseload import is_unassigned

register = template.Library()
register.filter("programme", programme_name)
register.filter("reason", reason_name)
register.filter("is_unassigned", is_unassigned)
register.filter("previewed_notices", previewed_notices)
