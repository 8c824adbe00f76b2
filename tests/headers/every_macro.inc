/* Uses each family of Teff's macros. Its own names all start with my_, so that the test may define any other. */
typedef struct {
  double my_mass;
} my_particle;
typedef double my_vector[3];
#ifndef MY_WITHOUT_TYPES
TEFF_ELEMENT(my_particle);
TEFF_MAP(my_map, int, double);
TEFF_SORTER(my_sort, my_particle, (my_a, my_b)) { return my_a->my_mass < my_b->my_mass; }
TEFF_KERNEL(my_mapping, (my_i), inout_bundle(my_map, my_m)) {
  int my_key;
  teff_map_insert(my_m, 1, 2);
  teff_map_add(my_m, 2);
  *teff_map_at(my_m, 3) += teff_map_lookup(my_m, 1, 0) + teff_map_contains(my_m, 2);
  if (teff_map_entry(my_m, my_i, &my_key)) teff_map_erase(my_m, my_key);
}
static void my_use_types(teff_view(int, 1) my_keys, teff_view(double, 1) my_x) {
  my_map my_m = teff_map_new(my_map, "", 5);
  double my_found;
  teff_map_set(&my_m, 1, 2);
  teff_map_get(my_m, 1, &my_found);
  teff_map_insert_all(&my_m, my_keys, my_x);
  teff_map_keys(my_m, my_keys);
  my_mapping(teff_map_slots(my_m), my_m);
  (void)teff_map_capacity(my_m), teff_map_remove(my_m, 1), teff_map_free(&my_m);
  my_sort(teff_new(my_particle, "", 1));
}
TEFF_KERNEL(my_locating, (my_i), reduce(minloc, double, my_r), reduce(compensated, float, my_s)) {
  teff_minloc(my_r, 1, my_i);
  teff_compensated_add(my_s, 1);
}
#endif

TEFF_ALIAS(my_real, double);
TEFF_LIST(my_list, int);
TEFF_REDUCER(my_both, int, (my_a, my_b), 0) { *my_a += *my_b; }
TEFF_BUNDLE(my_inner, MY_VIEW(double, 1, my_x));
TEFF_BUNDLE(my_outer, MY_BUNDLE(my_inner, my_one), MY_VIEWS(int, 1, my_many, 2), MY_VALUE(int, my_n));

TEFF_KERNEL(my_flat, (my_i, my_j), MY_VALUE(my_vector, my_v), MY_IN(my_real, 2, my_u), inout(double, 2, my_w),
            each_in(double, my_x), each_out(double, my_y), reduce(MY_MAX, double, my_r), reduce(my_both, int, my_s),
            in_bundle(my_outer, my_b), in_bundle(teff_formula, my_f)) {
  teff_random my_g = teff_random_stream(1, 2);
  *my_y = teff_at(my_u, my_i, my_j) + my_x + my_v[0] + teff_eval(my_f, 1) + teff_random_normal(&my_g);
  *my_r = teff_max(*my_r, teff_fmin(teff_at(my_b.my_one.my_x, 0), 1));
  double *my_p = &teff_at(my_w, 0, 0), my_old = teff_atomic_load(my_p);
  teff_atomic_add(my_p, 1);
  teff_atomic_max(my_p, teff_atomic_fetch_add(my_p, 1));
  teff_atomic_compare_exchange(my_p, &my_old, teff_atomic_exchange(my_p, 2));
  (void)teff_const(my_w);
}

TEFF_KERNEL(my_spreading, (my_i), MY_SCATTER(MY_MAX, double, 1, my_t), inout_bundle(my_list, my_l),
            inout_bundle(teff_bitset, my_b), inout_array(int, my_a), reduce_into(bor, int, my_r)) {
  teff_scatter(my_t, my_i, 1);
  teff_list_append(my_l, my_a[0]);
  if (!teff_bitset_contains(my_b, 1)) teff_bitset_add(my_b, 1);
}

TEFF_KERNEL(my_binning, (my_i), reduce_array(MY_MAX, double, my_r)) { my_r[0] = teff_max(my_r[0], 1.0); }

TEFF_HOST_KERNEL(my_scanning, (my_i), MY_SCAN(prod, int, my_r), each_inout(int, my_x)) { *my_x = *my_r * teff_final; }

TEFF_TEAM_KERNEL(my_teams, (my_t), MY_SCRATCH(double, 1, my_s)) {
  double my_all;
  teff_team_for (my_k, 0, 2) teff_vector_for (my_l, 0, 2) teff_vector_single teff_at(my_s, my_k) = (double)my_l;
  teff_team_vector_for(my_k, 0, 2) teff_team_single teff_at(my_s, my_k) = (double)teff_vector_ballot(1);
  my_all = teff_team_broadcast(1.0, 0) + teff_vector_broadcast(1.0, 0) + teff_vector_fold(prod, double, my_k, 0, 2, 1);
  my_all = teff_team_reduce(MY_MAX, double, my_all) + teff_vector_reduce(MY_MAX, double, my_all);
  teff_team_scan(prod, double, teff_vector_scan(prod, double, 1, 0), &my_all);
}

static void my_nothing(void *my_context) { (void)my_context; }

void my_host(double *my_data, teff_formula my_f, teff_random *my_g) {
  TEFF_SCOPED teff_view(double, 2) my_u = teff_new(double, "", 2, 2), my_w = teff_wrap(double, "", my_data, 2, 2);
  teff_view(double, 1) my_x = teff_step(teff_slice(teff_pick(teff_transpose(my_u, 0, 1), 0, 0), 0, 0, 1), 0, 1);
  teff_fill(teff_origin(teff_reshape(teff_retain(my_u), 4), 1), teff_get(my_u, 0, 0));
  teff_set(my_x, 0, teff_at(teff_open_read(my_x, TEFF_HOST).const_span_[0], 0));
  teff_copy(my_u, teff_as(double, 2, teff_any(my_w)));
  teff_close(my_x), teff_resize(&my_u, 3, 3), teff_release(&my_w), teff_print(my_u);
  teff_eval_into(my_u, my_f, my_w, 2);
  teff_host_call("", my_nothing, 0, teff_reads(my_u));
  teff_fill_normal(my_u, my_g, teff_sum(my_u), teff_maximum(my_u) + teff_equal(my_u, my_w));
  teff_sort(my_x), teff_unique(my_x, my_x);
  my_list my_l = teff_list_new(my_list, "", 1);
  teff_list_push(&my_l, teff_list_capacity(my_l) + teff_list_size(my_l));
  my_scanning(teff_with_tiles(teff_over(my_x), 1), 0, teff_list_items(my_l));
  my_teams(teff_range(0, 1), teff_extents(2));
  (void)teff_from_dlpack(double, 1, "", teff_to_dlpack(my_x, TEFF_HOST, TEFF_READ));
}
