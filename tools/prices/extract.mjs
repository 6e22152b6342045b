// Prints the part of @pydantic/genai-prices that internal/pricing embeds, one model to a line.
import { waitForUpdate } from "@pydantic/genai-prices";

/** @typedef {import("@pydantic/genai-prices").ModelInfo} Model */
/** @typedef {import("@pydantic/genai-prices").ModelPrice} Prices */
/** @typedef {import("@pydantic/genai-prices").MatchLogic} Match */
/** @typedef {Record<string, number>} Rates */

// The first entry that matches a name counts, so the makers precede the reseller.
const makers = ["anthropic", "openai", "google", "x-ai", "deepseek", "mistral", "moonshotai", "zai", "minimax"];
const reseller = "openrouter";

const rateNames = {
  input_mtok: "input",
  cache_read_mtok: "cacheRead",
  cache_write_mtok: "cacheWrite",
  cache_write_1h_mtok: "cacheWriteHour",
  output_mtok: "output",
  web_searches_kcount: "searches",
};

/** @type {(prices: Prices, long: boolean) => Rates} */
function ratesOf(prices, long) {
  /** @type {Rates} */
  const rates = {};
  for (const [theirs, ours] of Object.entries(rateNames)) {
    const price = prices[theirs];
    if (price !== undefined) {
      rates[ours] = typeof price === "number" ? price : long ? price.tiers.at(-1).price : price.base;
    }
  }
  return rates;
}

/**
 * A price for some hours of the day takes the date of the period before it, and so replaces that one.
 * @type {(model: Model) => {from?: string, rates: Rates, longFrom?: number, long?: Rates}[]}
 */
function periodsOf(model) {
  const periods = new Map();
  let from;
  for (const { constraint, prices } of Array.isArray(model.prices) ? model.prices : [{ prices: model.prices }]) {
    from = constraint?.start_date ?? from;
    const longFrom = prices.input_mtok?.tiers?.[0].start;
    const period = { from, rates: ratesOf(prices, false), longFrom, long: longFrom && ratesOf(prices, true) };
    if (!(periods.get(from)?.rates.input > period.rates.input)) {
      periods.set(from, period);
    }
  }
  return [...periods.values()];
}

/**
 * Flattens a rule into alternatives. The only conjunctions exclude speech models, which no agent uses.
 * @type {(match: Match, into: Record<string, string[]>) => Record<string, string[]>}
 */
function flatten(match, into) {
  const [[kind, value]] = Object.entries(match);
  if (kind === "or" || kind === "and") {
    value.filter((part) => !part.regex?.startsWith("^(?!")).forEach((part) => flatten(part, into));
  } else {
    const name = { starts_with: "prefix", ends_with: "suffix" }[kind] ?? kind;
    (into[name] ??= []).push(kind === "regex" ? value : value.toLowerCase());
  }
  return into;
}

/** @type {(model: Model, usual: number) => number | undefined} */
function premiumOf(model, usual) {
  const inputs = (model.price_variants ?? []).map((variant) => ratesOf(variant.prices, false).input ?? 0);
  const factor = Math.max(...inputs) / usual;
  return factor > 1 ? Number(factor.toFixed(2)) : undefined;
}

// Without a call of updatePrices this is the data in the package, and nothing is fetched.
const providers = await waitForUpdate();
const entries = new Map();
for (const provider of [...makers, reseller]) {
  for (const model of providers.find(({ id }) => id === provider).models) {
    const id = model.id.toLowerCase().split("/").at(-1);
    const periods = periodsOf(model);
    const { input, output } = periods.at(-1).rates;
    const resold = provider === reseller;
    if (input > 0 && !entries.has(id) && !(resold && (id.includes(":") || !output))) {
      const match = resold ? undefined : flatten(model.match, {});
      entries.set(id, { id, provider, match, premium: premiumOf(model, input), periods });
    }
  }
}
console.log(`[\n${[...entries.values()].map((entry) => JSON.stringify(entry)).join(",\n")}\n]`);
