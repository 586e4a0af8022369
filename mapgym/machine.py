"""What this computer offers."""


def available_cores() -> int:
    """Those that this process may use, within any quota of its container."""
    import loky  # it takes a tenth of a second, which few callers need

    return loky.cpu_count()
