// The kernels of main.rs, unchecked and with `int` indices.
#pragma OPENCL FP_CONTRACT OFF

kernel void product(int n, global const float *a, global const float *b, global float *c) {
    int y = get_global_id(1), x = get_global_id(0);
    float sum = 0;
    for (int k = 0; k < n; k++) sum += a[y * n + k] * b[k * n + x];
    c[y * n + x] = sum;
}

kernel void convolve(int n, int radius, global const float *image, global const float *mask,
                     global float *out) {
    int y = get_global_id(1), x = get_global_id(0);
    int side = 2 * radius + 1, width = n + 2 * radius;
    float sum = 0;
    for (int dy = 0; dy < side; dy++)
        for (int dx = 0; dx < side; dx++)
            sum += image[(y + dy) * width + x + dx] * mask[dy * side + dx];
    out[y * n + x] = sum;
}

kernel void apply(int width, global const float *matrix, global const float *x, global float *y) {
    int row = get_global_id(0);
    float sum = 0;
    for (int k = 0; k < width; k++) sum += matrix[row * width + k] * x[k];
    y[row] = sum;
}

kernel void apply_sparse(global const int *starts, global const int *columns,
                         global const float *values, global const float *x, global float *y) {
    int row = get_global_id(0);
    float sum = 0;
    for (int i = starts[row]; i < starts[row + 1]; i++) sum += values[i] * x[columns[i]];
    y[row] = sum;
}

kernel void reduce(global const float *values, global float *sums) {
    local float tile[GROUP];
    int own = get_local_id(0), i = get_global_id(0);
    tile[own] = values[i];
    int stride = get_local_size(0) / 2;
    while (stride > 0) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (own < stride) tile[own] += tile[own + stride];
        stride /= 2;
    }
    if (own == 0) sums[get_group_id(0)] = tile[0];
}
