"""The base of every table of settings."""

from pydantic import BaseModel, ConfigDict, field_validator


class Section(BaseModel):
    """Each field has a `description`, for the reference page. A `SecretStr` may come only from the environment."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, hide_input_in_errors=True, allow_inf_nan=False, defer_build=True
    )

    @field_validator("*")
    @classmethod
    def _has_no_nul(cls, value: object) -> object:
        if isinstance(value, str) and "\0" in value:
            raise ValueError("holds a NUL character")
        return value
