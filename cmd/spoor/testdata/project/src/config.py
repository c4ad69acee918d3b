"""Settings of the shop."""

CURRENCY = "EUR"
TIMEOUT_SECONDS = 30
RETRIES = 2
