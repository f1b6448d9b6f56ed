// This file implements bitmask NMS entirely on the device.
//
// The boxes, best first, are processed one chunk at a time:
//   1. mask_chunk     records which box of the chunk would suppress which, one bit for each pair;
//   2. sweep_chunk    walks that mask in order, and decides which boxes of the chunk are kept;
//   3. suppress_rest  tests every later box against the few that the chunk kept.
// So the mask is 2 MiB at most, however many boxes there are, and only a count goes to the host.

#include "cuda/check.cuh"
#include "cuda/launch.cuh"
#include "cuda/launchers.hpp"
#include "cuda/portable.cuh"

namespace mmdet_ops::cuda {
namespace {

constexpr int kTile = 64;  // boxes per tile, one for each bit of a Word
constexpr int kChunkTiles = 64;
constexpr int kThreads = 256;
constexpr int kShares = 4;       // suppress_rest has this many threads for each box
constexpr int kSweepSlices = 8;  // sweep_chunk has this many threads for each column of the mask

template <typename T>
struct Candidate {
  Box<T> box;
  int64_t label;
};

// Progress stores how many boxes were kept before the current chunk, and how many including it.
struct Progress {
  int64_t before, total;
};

// Workspace stores the kernels' scratch buffers in device memory. A box's rank is its position when
// the boxes are sorted by score.
template <typename T>
struct Workspace {
  Candidate<T>* ranked;
  Word* removed;  // one bit for each rank; ranks past the last box are set
  Word* mask;     // [boxes of a chunk, tiles of a chunk]
  int64_t* kept_ranks;
  Progress* progress;
  int64_t capacity;
};

struct Chunk {
  int64_t first_tile;
  int tiles;
};

__device__ inline Word bit(int index) { return Word{1} << static_cast<unsigned>(index); }
__device__ inline int lowest_bit(Word bits) { return __ffsll(static_cast<long long>(bits)) - 1; }

template <typename T>
__device__ bool suppresses(const Candidate<T>& a, const Candidate<T>& b, const NmsRule<T>& rule) {
  const Intersection<T> shared(a.box, b.box, rule.offset);
  return shared.exists() && a.label == b.label && shared.iou() > rule.iou_threshold;
}

template <typename T>
__global__ void rank_boxes(Detections<T> input, const int64_t* order, NmsRule<Math<T>> rule,
                           Workspace<Math<T>> work) {
  const int64_t rank = global_thread();
  if (rank >= ceil_div<int64_t>(input.count, kTile) * kTile) return;
  if (rank < input.count && rule.admits(widen(input.scores[order[rank]]))) {
    const int64_t index = order[rank];
    const T* box = input.boxes + index * 4;
    work.ranked[rank] = {
        make_box(widen(box[0]), widen(box[1]), widen(box[2]), widen(box[3]), rule.offset),
        input.labels != nullptr ? input.labels[index] : 0};
  } else {
    atomicOr(&work.removed[rank / kTile], bit(static_cast<int>(rank % kTile)));
  }
}

// Fills the chunk's suppression mask, with one block for each pair of tiles and one thread for each
// row. It writes only the words that sweep_chunk uses: those of boxes that are not yet removed, on
// and above the diagonal.
template <typename T>
__global__ void mask_chunk(Chunk chunk, NmsRule<T> rule, Workspace<T> work) {
  __shared__ Candidate<T> columns[kTile];
  const int row_tile = static_cast<int>(blockIdx.y);
  const int column_tile = static_cast<int>(blockIdx.x);
  const int lane = static_cast<int>(threadIdx.x);
  if (column_tile < row_tile || work.progress->total == work.capacity) return;
  const Word live_rows = ~work.removed[chunk.first_tile + row_tile];
  Word live_columns = ~work.removed[chunk.first_tile + column_tile];
  if (live_rows == 0) return;

  const Candidate<T>* boxes = work.ranked + chunk.first_tile * kTile;
  if (live_columns & bit(lane)) columns[lane] = boxes[column_tile * kTile + lane];
  __syncthreads();  // columns is full
  if (!(live_rows & bit(lane))) return;

  const int row = row_tile * kTile + lane;
  const Candidate<T> mine = boxes[row];
  if (column_tile == row_tile) live_columns &= ~(bit(lane) | (bit(lane) - 1));
  Word beaten = 0;
  for (; live_columns != 0; live_columns &= live_columns - 1) {
    const int column = lowest_bit(live_columns);
    if (suppresses(mine, columns[column], rule)) beaten |= bit(column);
  }
  work.mask[row * chunk.tiles + column_tile] = beaten;
}

// Decides which boxes of the chunk are kept. It runs as one block, because each tile depends on the
// tiles before it.
template <typename T>
__global__ void __launch_bounds__(kSweepSlices* kChunkTiles)
    sweep_chunk(Chunk chunk, Workspace<T> work) {
  __shared__ Word removed[kChunkTiles];
  __shared__ Word diagonal[kChunkTiles * kTile];
  const int thread = static_cast<int>(threadIdx.x);
  const int column = thread % kChunkTiles;
  const int slice = thread / kChunkTiles;
  const int64_t before = work.progress->total;

  if (thread < chunk.tiles) removed[thread] = work.removed[chunk.first_tile + thread];
  // The mask words of removed boxes are uninitialised. They are copied here, but never used.
  for (int row = thread; row < chunk.tiles * kTile; row += kSweepSlices * kChunkTiles) {
    diagonal[row] = work.mask[row * chunk.tiles + row / kTile];
  }
  __syncthreads();  // removed and diagonal are full

  int64_t total = before;
  for (int tile = 0; tile < chunk.tiles && total < work.capacity; ++tile) {
    // Every thread computes the tile's kept boxes itself, which saves a barrier to share the
    // result.
    Word kept = 0;
    for (Word live = ~removed[tile]; live != 0;) {
      const int best = lowest_bit(live);
      kept |= bit(best);
      live &= ~(bit(best) | diagonal[tile * kTile + best]);
    }
    if (thread < kTile && (kept & bit(thread))) {
      const int64_t place = total + __popcll(kept & (bit(thread) - 1));
      if (place < work.capacity)
        work.kept_ranks[place] = (chunk.first_tile + tile) * kTile + thread;
    }
    total += __popcll(kept);

    if (column > tile && column < chunk.tiles) {
      Word beaten = 0;
      for (int step = 0; step < kTile / kSweepSlices; ++step) {
        const int lane = step * kSweepSlices + slice;
        if (kept & bit(lane)) beaten |= work.mask[(tile * kTile + lane) * chunk.tiles + column];
      }
      if (beaten != 0) atomicOr(&removed[column], beaten);
    }
    __syncthreads();  // the next tile's word is final
  }
  if (thread == 0) *work.progress = {before, smaller(total, work.capacity)};
}

// Removes the later boxes that the chunk's kept boxes suppress. blockIdx.x and the thread select a
// later box, and blockIdx.y selects a share of the kept boxes to test it against.
template <typename T>
__global__ void suppress_rest(int64_t first_rank, int64_t count, NmsRule<T> rule,
                              Workspace<T> work) {
  __shared__ Candidate<T> winners[kThreads];
  const int thread = static_cast<int>(threadIdx.x);
  const Progress progress = *work.progress;
  int64_t first = progress.before + int64_t{blockIdx.y} * kThreads;
  if (first >= progress.total || progress.total == work.capacity) return;

  const int64_t rank = first_rank + global_thread();
  const Word my_bit = bit(static_cast<int>(rank % kTile));
  // Other blocks may be setting bits of `removed` now. Missing such a bit only repeats their work.
  const bool entered = rank < count && !(work.removed[rank / kTile] & my_bit);
  const Candidate<T> mine = entered ? work.ranked[rank] : Candidate<T>{};
  bool live = entered;
  for (bool refill = false; first < progress.total;
       first += int64_t{kShares} * kThreads, refill = true) {
    if (refill) __syncthreads();  // no thread still reads the last winners
    const int loaded = static_cast<int>(smaller<int64_t>(progress.total - first, kThreads));
    if (thread < loaded) winners[thread] = work.ranked[work.kept_ranks[first + thread]];
    __syncthreads();  // winners is full
    for (int winner = 0; winner < loaded && live; ++winner)
      live = !suppresses(winners[winner], mine, rule);
  }
  if (entered && !live) atomicOr(&work.removed[rank / kTile], my_bit);
}

template <typename T>
__global__ void gather_kept(Detections<T> input, const int64_t* order, Workspace<Math<T>> work,
                            Kept<T> kept) {
  const int64_t place = global_thread();
  if (place >= work.progress->total) return;
  const int64_t index = order[work.kept_ranks[place]];
  kept.indices[place] = index;
  for (int side = 0; side < 4; ++side) kept.dets[place * 5 + side] = input.boxes[index * 4 + side];
  kept.dets[place * 5 + 4] = input.scores[index];
}

unsigned blocks_for(int64_t threads) {
  return static_cast<unsigned>(ceil_div<int64_t>(threads, kThreads));
}

template <typename T>
T* array_of(int64_t count, const Allocate& allocate) {
  return static_cast<T*>(allocate(count * sizeof(T)));
}

}  // namespace

template <typename T>
int64_t nms(const Detections<T>& input, const int64_t* order, const NmsRule<Math<T>>& rule,
            const Kept<T>& kept, const Allocate& allocate, cudaStream_t stream) {
  using M = Math<T>;
  if (kept.capacity == 0) return 0;
  const int64_t tiles = ceil_div<int64_t>(input.count, kTile);
  const int64_t mask_tiles = smaller<int64_t>(tiles, kChunkTiles);
  const Workspace<M> work{array_of<Candidate<M>>(input.count, allocate),
                          array_of<Word>(tiles, allocate),
                          array_of<Word>(mask_tiles * kTile * mask_tiles, allocate),
                          array_of<int64_t>(kept.capacity, allocate),
                          array_of<Progress>(1, allocate),
                          kept.capacity};
  check(cudaMemsetAsync(work.removed, 0, tiles * sizeof(Word), stream));
  check(cudaMemsetAsync(work.progress, 0, sizeof(Progress), stream));

  launch(rank_boxes<T>, blocks_for(tiles * kTile), kThreads, stream, input, order, rule, work);
  for (int64_t first = 0; first < tiles; first += kChunkTiles) {
    const Chunk chunk{first, static_cast<int>(smaller<int64_t>(tiles - first, kChunkTiles))};
    launch(mask_chunk<M>, dim3(chunk.tiles, chunk.tiles), kTile, stream, chunk, rule, work);
    launch(sweep_chunk<M>, 1, kSweepSlices * kChunkTiles, stream, chunk, work);
    const int64_t next_rank = (first + chunk.tiles) * kTile;
    if (next_rank < input.count) {
      const dim3 grid(blocks_for(input.count - next_rank), kShares);
      launch(suppress_rest<M>, grid, kThreads, stream, next_rank, input.count, rule, work);
    }
  }
  launch(gather_kept<T>, blocks_for(kept.capacity), kThreads, stream, input, order, work, kept);

  Progress progress{};
  check(cudaMemcpyAsync(&progress, work.progress, sizeof progress, cudaMemcpyDeviceToHost, stream));
  check(cudaStreamSynchronize(stream));
  return progress.total;
}

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type.
#define MMDET_OPS_INSTANTIATE(T)                                                      \
  template int64_t nms(const Detections<T>&, const int64_t*, const NmsRule<Math<T>>&, \
                       const Kept<T>&, const Allocate&, cudaStream_t);
// NOLINTEND(bugprone-macro-parentheses)
MMDET_OPS_INSTANTIATE(float)
MMDET_OPS_INSTANTIATE(double)
MMDET_OPS_INSTANTIATE(Half)
#undef MMDET_OPS_INSTANTIATE

}  // namespace mmdet_ops::cuda
