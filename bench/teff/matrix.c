#include "matrix.h"

TEFF_KERNEL(write_rows, (row), value(int, side), inout_array(int, starts), inout_array(int, columns),
            inout_array(double, values)) {
  bench_write_matrix_row((int)row, side, starts, columns, values);
}

matrix new_matrix(int side) {
  teff_index rows = (teff_index)side * side * side, entries = bench_matrix_entries(side);
  matrix a = {.rows = rows,
              .starts = teff_new(int, "starts", rows + 1),
              .columns = teff_new(int, "columns", entries),
              .values = teff_new(double, "values", entries)};
  write_rows(teff_range(0, rows), side, a.starts, a.columns, a.values);
  return a;
}

void release_matrix(matrix *a) {
  teff_release(&a->starts);
  teff_release(&a->columns);
  teff_release(&a->values);
}

/* One row for each thread of a GPU's team, as on the Kokkos side. */
enum { ROWS_PER_TEAM = 32, LANES_PER_ROW = 4 };

TEFF_TEAM_KERNEL(multiply_rows, (team), value(teff_index, rows), in_array(int, starts),
                 in_array(int, columns), in_array(double, values), in_array(double, x),
                 inout_array(double, y)) {
  teff_index first = team * ROWS_PER_TEAM;
  teff_team_for (row, first, teff_min(first + ROWS_PER_TEAM, rows)) {
    const double total =
        teff_vector_fold(sum, double, entry, starts[row], starts[row + 1], values[entry] * x[columns[entry]]);
    teff_vector_single y[row] = total;
  }
}

void multiply(const matrix *a, vector x, vector y) {
  teff_range teams = teff_range(0, (a->rows + ROWS_PER_TEAM - 1) / ROWS_PER_TEAM);
  multiply_rows(teff_with_lanes(teams, LANES_PER_ROW), a->rows, a->starts, a->columns, a->values, x, y);
}
