"""Correcting a status or an amount that was entered by mistake."""
