"""The message that every sender sends. Its number lets a receiver tell a duplicate."""

import re

SENDER, ADDRESS, SUBJECT = "agency@example.org", "family@example.org", "Your review"
NUMBER = re.compile(rb"Notice (\d+)\.")


def body(number: int) -> str:
    return f"Notice {number}.\n" + "Your agreement was reviewed, and continues unchanged.\n" * 10
