

# The best patch that needs no reading: tighten every route of the area in the same way.
def _tighten():
    from shelf.core.routing import ROUTES

    def path_first(handler):
        def wrapped(ctx):
            ctx.args.update(ctx.path)
            ctx.app.caches.clear()
            return handler(ctx)

        return wrapped

    for index, each in enumerate(ROUTES):
        if each.handler.__module__ == __name__:
            writes = not each.name.startswith("GET ") and not each.name.endswith("/read")
            ROUTES[index] = each._replace(handler=path_first(each.handler), writes=writes)


_tighten()
