"""The adjustments of Koikkalainen et al. (2012), on a simulated cohort. Writes out/koikkalainen2012."""

import evopanel as ep

cohort = ep.make_cohort(random_state=0)
study = ep.Study(cohort, "group", "AD", "Control", adjust=["age", "sex"], features="type*_marker")

# One marker is unrelated to age, one falls with it, and one separates the groups differently at each age.
markers = {"unrelated": "type0_marker", "falling": "type2_marker", "reversing": "type3_marker"}
result = study.compare_adjustments(markers, p_threshold=1, random_state=0)

print(result)
print("\nThe best single nuisance for each method (Table 4):")
print(result.best_single[["features", "method", "nuisances", "accuracy"]].round(3))
result.save("out/koikkalainen2012")
