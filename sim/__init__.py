"""Sojourn's core: SimPy models with costs and decisions, on any of its engines.

The names are listed in `sim.public`. They are imported at the first use of one, so that a script which only wants
`accelerate` does not wait for NumPy.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sim.public import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        if name == "accelerate":
            from sim.running.scripts.acceleration import accelerate

            return accelerate
        if name == "__all__" or not name.startswith("__"):
            import sim.public

            globals().update({public: getattr(sim.public, public) for public in ("__all__", *sim.public.__all__)})
        if name not in globals():
            raise AttributeError(f"module 'sim' has no attribute {name!r}")
        return globals()[name]

    def __dir__() -> list[str]:
        return [*__getattr__("__all__"), "adapters"]
