from workbench.ui.history.labels import FACTS, Fact

# Ids and copies of columns that only `verify` needs. A fact that reads as nothing is not shown.
FACTS["stored"] = Fact("", lambda values, policy: "")
