class Problem(Exception):
    status = 400


class Unauthenticated(Problem):
    status = 401


class Forbidden(Problem):
    status = 403


class Missing(Problem):
    status = 404


def insist(allowed):
    if not allowed:
        raise Forbidden("not allowed")
