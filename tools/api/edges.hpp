// Adding and removing a graph's edges.
#pragma once

#include "api/graphs.hpp"

namespace curail::tools::api {

/// Changes all the edges or none.
void change_edges(cudaGraph_t handle, const cudaGraphNode_t* from, const cudaGraphNode_t* to, std::size_t count,
                  bool adds);

}  // namespace curail::tools::api
