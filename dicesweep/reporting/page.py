def render(store, shareable):
    return ""
