package trajectory

// currentRules is the version of the evidence rules that this Spoor applies.
const currentRules = 1
