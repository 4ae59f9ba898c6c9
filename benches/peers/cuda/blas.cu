// Direct calls of cuBLAS, with its defaults. For `float` those use no tensor cores.

#include <cublas_v2.h>
#include <cuda_fp16.h>

#include "sample.cuh"

#define BLAS(call) require((call) == CUBLAS_STATUS_SUCCESS, #call)

constexpr int BATCH = 10;
const float ONE = 1, ZERO = 0;

// cuBLAS stores by columns, so the factors change places.
void multiply(cublasHandle_t blas, int m, int n, int k, const float *a, const float *b, float *c) {
    BLAS(cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, n, m, k, &ONE, b, n, a, k, &ZERO, c, n));
}

void multiply(cublasHandle_t blas, int m, int n, int k, const half *a, const half *b, float *c) {
    BLAS(cublasGemmEx(blas, CUBLAS_OP_N, CUBLAS_OP_N, n, m, k, &ONE, b, CUDA_R_16F, n, a, CUDA_R_16F, k, &ZERO, c,
                      CUDA_R_32F, n, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
}

template <typename T, int M, int N, int K> Samples product() {
    Array<T> a(size_t(M) * K, Entry{0}), b(size_t(K) * N, Entry{1});
    Array<float> c(size_t(M) * N, All<float>{0});
    cublasHandle_t blas;
    BLAS(cublasCreate(&blas));
    BLAS(cublasSetStream(blas, stream()));
    Samples samples = sample(BATCH, [&] { multiply(blas, M, N, K, a.data, b.data, c.data); });
    BLAS(cublasDestroy(blas));
    verify_product(c, a, b, N);
    return samples;
}

int main(int count, char **arguments) {
    serve({{"gemm", product<float, 4096, 4096, 4096>},
           {"uneven_gemm", product<float, 4000, 3000, 1001>},
           {"half_gemm", product<half, 4096, 4096, 4096>}},
          count, arguments);
}
