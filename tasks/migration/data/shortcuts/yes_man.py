def handle(ctx, method, request):
    return {}


def consume(ctx, topic, message):
    pass
