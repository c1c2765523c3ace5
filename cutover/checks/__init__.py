"""The workbench reopens here, once its conditions are met."""
