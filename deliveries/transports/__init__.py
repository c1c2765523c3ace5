"""The providers that carry messages, and the contract that each of them meets."""
