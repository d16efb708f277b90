/* The native methods of Shapes.java. */
#include "tests/workloads/burn.h"

#include <jni.h>

JNIEXPORT void JNICALL Java_Shapes_burn(JNIEnv *env, jclass shapes, jdouble seconds);
JNIEXPORT void JNICALL Java_Shapes_through(JNIEnv *env, jclass shapes, jdouble seconds);

void Java_Shapes_burn(JNIEnv *env, jclass shapes, jdouble seconds)
{
	if (seconds > 0)
		burn(seconds);
	__asm__ volatile("");
}

void Java_Shapes_through(JNIEnv *env, jclass shapes, jdouble seconds)
{
	(*env)->CallStaticVoidMethod(env, shapes, (*env)->GetStaticMethodID(env, shapes, "callback", "(D)V"), seconds);
	__asm__ volatile("");
}
