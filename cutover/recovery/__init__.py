"""Letting one named command go to the payer while the workbench is paused."""
