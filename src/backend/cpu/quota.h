/* The limit that containers and service managers put on a process's CPU time. */
#ifndef CPU_QUOTA_H
#define CPU_QUOTA_H

/* The processors' worth of time that the process's control groups allow, rounded up, or INT_MAX. */
int processor_quota(void);

#endif
