export const registryOf = (image: string): string => /^([^/.:]*[.:][^/]*|localhost)\//.exec(image)?.[1] ?? 'docker.io';

/** The image without its tag or digest. */
export const repositoryOf = (image: string): string => image.replace(/@.*/, '').replace(/:[^:/]*$/, '');
