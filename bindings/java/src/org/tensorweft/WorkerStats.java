package org.tensorweft;

/** What a worker holds now. Every count is zero once nothing is in use. */
public record WorkerStats(
    long pendingCalls, long ownedRrefs, long forks, long passes, long collectives) {}
