"""How often a prompt that is worse by exactly the tolerance is proposed: python -m benchmarks.tolerance

Exact, for pass-or-fail scores: every count of broken and fixed cases is judged by the product's own rule.
"""

from scipy.stats import binom

from promptsearch.records.terms import Rule
from promptsearch.stats.decision import verdict_of
from promptsearch.stats.intervals import paired_interval

SIZES, TOLERANCES = (30, 86, 150, 300, 600, 1500), (0.02, 0.05, 0.08)
FIXED_SHARES = (0, 0.005, 0.02, 0.05, 0.15)
NEGLIGIBLE = 1e-6


def chance_proposed(size, tolerance, fixed_share):
    rule = Rule(objective="cost", margin=0.01, tolerance=tolerance, min_saving=0.1)

    def is_proposed(fixed, broken):
        gains = [1] * fixed + [-1] * broken + [0] * (size - fixed - broken)
        return (
            verdict_of((fixed - broken) / size, paired_interval(gains, bar=rule.bar), rule, saving=0.5)
            == "proposed"
        )

    chance, broken = 0.0, -1
    for fixed in range(size + 1):
        if (weight := binom.pmf(fixed, size, fixed_share)) > NEGLIGIBLE:
            # More fixed cases never allow fewer broken ones.
            while fixed + broken < size and is_proposed(fixed, broken + 1):
                broken += 1
            chance += weight * binom.cdf(broken, size - fixed, (fixed_share + tolerance) / (1 - fixed_share))
    return chance


if __name__ == "__main__":
    print(
        f"| Tolerance | {' | '.join(f'{size:,} cases' for size in SIZES)} |\n"
        + "| --- " * (len(SIZES) + 1)
        + "|"
    )
    for tolerance in TOLERANCES:
        worst = (max(chance_proposed(size, tolerance, share) for share in FIXED_SHARES) for size in SIZES)
        print(f"| {tolerance * 100:g} points | {' | '.join(f'{each:.1%}' for each in worst)} |")
