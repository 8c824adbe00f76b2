/* Keeps a GPU from idling while its launches wait in the window. A launch waits only if its kernel has lately
 * been followed at once by another, and a timer runs the window if that fails to come. */
#ifndef CORE_BURSTS_H
#define CORE_BURSTS_H

#include "core/launch.h"

/* For a launch that could wait, as its call begins. Says whether another should follow it at once. */
bool expects_another(const teff_kernel_ *kernel);

/* As that call ends. */
void note_launch_end(const teff_kernel_ *kernel);

/* Something else than such a launch has followed the last one. */
void end_burst(void);

/* Whether the timer runs. This starts its thread if need be. */
bool has_timer(void);

/* Ends that thread, and drops the lock meanwhile. */
void stop_timer(void);

/* The timer calls submit_deferred soon after the last `arm_timer`, unless it is disarmed. */
void arm_timer(void);
void disarm_timer(void);

#endif
