"""For tests that need to know which cell runs first."""

# With this seed the first round of up to eight cells is shuffled into the order of the plan.
IN_PLAN_ORDER = ["--seed", 12224]
