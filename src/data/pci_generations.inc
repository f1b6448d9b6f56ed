// A GPU that the driver has dropped is known only by its PCI device id: {first id past these
// chips, the newest arch among them}. Fermi's ids are mixed with Kepler's.
// Model-labelled, after NVIDIA's PCI ids (GM108 starts at 1340, TU102 at 1e00).
// clang-format off
{0x1340, 37},  // Kepler and older
{0x1e00, 70},  // Maxwell, Pascal, Volta
