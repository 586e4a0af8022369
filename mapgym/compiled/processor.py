"""The kind of processor that the kernels run on."""

from llvmlite import binding


def generation() -> str:
    """LLVM's name for it, such as "znver4". A virtual machine often gives every generation the same brand name."""
    return binding.get_host_cpu_name()
