"""Ready reports. Each is a list of the rows that it counts, under a chart and a table of them."""

from workbench.audit.reports import approvals, overdue, overrides, unknown

REPORTS = {each.REPORT.slug: each.REPORT for each in (overdue, approvals, overrides, unknown)}
