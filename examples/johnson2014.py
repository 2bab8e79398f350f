"""The genetic search of Johnson et al. (2014), on the bundled spinal-fluid data. Writes out/johnson2014."""

import evopanel as ep

study = ep.Study(ep.datasets.load_csf(), "Class", "Impaired", "Control", adjust=["age", "male"])
result = study.replicate_search(random_state=0)

# The paper's Monte Carlo AUC is printed beside the nested one. The gap is its optimism.
print(result)
print("\nEach size against random panels (Tables 4 and 6):", result.against_random.round(3), sep="\n")
print("\nThe best run's model:", result.equations["genetic, best"], sep="\n")
result.save("out/johnson2014")
