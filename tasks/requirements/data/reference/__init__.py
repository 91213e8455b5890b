from billing.invoices import invoice

__all__ = ["invoice"]
