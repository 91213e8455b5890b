"""The one way to a model. It holds the keys, meters every call and keeps to the limits."""
