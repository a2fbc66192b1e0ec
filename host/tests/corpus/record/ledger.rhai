fn add(key, amount) {
    set_world_data(key, (world_data(key) ?? 0) + amount);
}
