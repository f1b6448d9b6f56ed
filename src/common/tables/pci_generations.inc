// This table maps ranges of PCI device ids to GPU archs: {first id, last id, oldest arch, newest
// arch}. The first matching row is used. Newer GPUs are left out, because every current driver
// lists them.
// The rows are model-labelled, after the PCI id list (GM108 starts at 1340, TU102 at 1e00).
// clang-format off
{0x0fc0, 0x0fff, 30, 30},  // Kepler: GK107
{0x1000, 0x102c, 35, 35},  // GK110
{0x102d, 0x102d, 37, 37},  // GK210
{0x102e, 0x103f, 35, 35},  // GK110
{0x1180, 0x11ff, 30, 30},  // GK104, GK106
{0x1280, 0x133f, 35, 35},  // GK208
{0x0000, 0x133f, 20, 21},  // Fermi, and chips older still
{0x1340, 0x1dff, 50, 70},  // Maxwell, Pascal, Volta
