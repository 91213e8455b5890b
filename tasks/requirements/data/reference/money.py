from fractions import Fraction


def rounded(cents):
    """To a whole cent, with halves going away from zero."""
    size = int(abs(Fraction(cents)) + Fraction(1, 2))
    return size if cents >= 0 else -size
