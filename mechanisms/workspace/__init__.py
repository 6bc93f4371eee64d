"""The poses that a mechanism's limits allow."""
