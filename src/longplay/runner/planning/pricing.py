"""A reply's cost: by the user's prices, else the provider's figure, else genai-prices."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from longplay.core.errors import InputError
from longplay.core.messages import Usage
from longplay.core.model import Model
from longplay.core.options import read_options, usual_key
from longplay.core.prices import Cost, Prices
from longplay.core.user_paths import user_path


@dataclass(frozen=True)
class Pricer:
    model: Model
    prices: Prices | None

    @property
    def adds_costs(self) -> bool:
        return self.prices is not None or self.model.price_catalogue is not None

    def knows_costs(self) -> bool:
        """Asking loads the catalogue, which takes a second."""
        is_priced = self.cost_of(Usage(input_tokens=1, output_tokens=1)) is not None
        return is_priced or self.model.reports_cost or self.model.is_free

    def cost_of(self, usage: Usage) -> Cost | None:
        """None leaves `usage` as the provider gave it, with or without a cost."""
        if self.prices is not None:
            return self.prices.cost_of(usage)
        if usage.total_cost is None and self.model.price_catalogue is not None:
            return _listed_cost(self.model.price_catalogue, self.model.model_name, usage)
        return None

    def dollars_for(self, usage: Usage) -> float | None:
        cost = self.cost_of(usage)
        return usage.total_cost if cost is None else cost.total


def _listed_cost(provider: str, model: str, usage: Usage) -> Cost | None:
    if usage.input_tokens is None or usage.output_tokens is None:
        return None
    import genai_prices

    try:
        counts = genai_prices.Usage(
            input_tokens=usage.input_tokens,
            output_tokens=usage.output_tokens,
            cache_read_tokens=usage.cached_tokens,
            cache_write_tokens=usage.cache_write_tokens,
        )
        price = genai_prices.calc_price(counts, model, provider_id=provider)
    except (LookupError, ValueError):  # an unlisted model, or counts that do not add up
        return None
    dollars = map(float, (price.input_price, price.output_price, price.total_price))
    return Cost("genai-prices", *dollars)


def price_list(given: str | Mapping[str, Any] | None) -> dict[str, Prices]:
    """By model, in lower case, from a file or a mapping. One set of prices is listed under ""."""
    if not isinstance(given, str):
        return _by_model(given or {})
    from longplay.core.yaml_files import read_yaml

    content = read_yaml(user_path(given))
    try:
        if not isinstance(content, dict):
            raise InputError("write a line for each model, as in `vllm/m: {input: 1, output: 4}`.")
        return _by_model(content)
    except InputError as error:
        raise InputError(f"{given}: {error}") from None


def _by_model(given: Mapping[str, Any]) -> dict[str, Prices]:
    if any(usual_key(key) in Prices.__struct_fields__ for key in given):
        return {"": read_options(Prices, given, "price")}
    for model, prices in given.items():
        if not isinstance(prices, Mapping):
            raise InputError(f"The prices of {model} must be like {{input: 1, output: 4}}.")
    return {m.strip().lower(): read_options(Prices, p, f"{m} price") for m, p in given.items()}
