from decimal import Decimal

PLACES = {"JPY": 0, "KWD": 3}


def minor(amount, currency):
    return int(Decimal(amount).scaleb(PLACES.get(currency, 2)))
