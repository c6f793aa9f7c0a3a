"""A format version for the models, which users, darts and sktime save by pickling."""

from typing import Any, ClassVar

from priorcast.errors import InputError


class VersionedState:
    """Pickles an object's attributes with a version, and refuses a version from the future."""

    FORMAT_VERSION: ClassVar[int]

    def __getstate__(self) -> dict[str, Any]:
        return {"format_version": self.FORMAT_VERSION, "attributes": vars(self)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state["format_version"] > self.FORMAT_VERSION:
            raise InputError(
                f"This {type(self).__name__} was saved in format {state['format_version']}, and "
                f"this priorcast reads up to {self.FORMAT_VERSION}. Upgrade priorcast."
            )
        vars(self).update(state["attributes"])
