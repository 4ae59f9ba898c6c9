// The README's program, in CUDA C.

#include "sample.cuh"

__global__ void saxpy(float a, const float *x, float *y) { y[threadIdx.x] += a * x[threadIdx.x]; }

int main() {
    float values[3] = {1, 2, 3}, *x, *y;
    CHECK(cudaMalloc(&x, sizeof values));
    CHECK(cudaMalloc(&y, sizeof values));
    CHECK(cudaMemcpy(x, values, sizeof values, cudaMemcpyHostToDevice));
    CHECK(cudaMemset(y, 0, sizeof values));
    saxpy<<<1, 3>>>(2, x, y);
    CHECK(cudaMemcpy(values, y, sizeof values, cudaMemcpyDeviceToHost));
    require(values[0] == 2 && values[1] == 4 && values[2] == 6, "the result is right");
    std::printf("It ran.\n");
}
