"""The auditor's questions, which reach across every app."""
